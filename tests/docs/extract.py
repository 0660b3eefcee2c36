#!/usr/bin/env python3
"""Usage: extract.py ROOT OUTPUT [PAGE_TO_SKIP...]

Turns the cpp blocks of README.md and docs/*.md into one GoogleTest for each page.

A page is the body of one function, and each block opens a scope inside the one before, so it can
use earlier names or declare them again. Includes and namespace aliases move to the top of the file.
After each block, every Status and Result that it declared or assigned must be ok, but for those
named `error`, which must not be.
"""

import re
import sys
from pathlib import Path

BLOCK = re.compile(r"^( *)```(?:cpp|c\+\+)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
HOISTED = re.compile(r"^ *(#include .*|namespace \w+ = [\w:]+;)", re.MULTILINE)
OUTCOME = re.compile(r"^(?:const )?(?:\w+::)?(?:Status|Result<.*?>) (\w+) =", re.MULTILINE)

PREAMBLE = """\
#include <fusenorm/fusenorm.h>
#include <gtest/gtest.h>

namespace {

// Lets a block return whatever its reader's function would.
struct AnyValue {
  template <typename T>
  AnyValue(const T&) {}
};

const char* Message(const fusenorm::Status& status) { return status.message(); }
template <typename T>
const char* Message(const fusenorm::Result<T>& result) { return result.status().message(); }

}  // namespace
"""


def page_test(page: Path, hoisted: list[str]) -> str:
    text = page.read_text(encoding="utf-8")
    scopes = []
    outcomes: set[str] = set()
    for block in BLOCK.finditer(text):
        hoisted += HOISTED.findall(block[2])
        code = HOISTED.sub("", block[2])
        outcomes.update(OUTCOME.findall(code))
        checks = "".join(
            f"EXPECT_{'FALSE' if name == 'error' else 'TRUE'}({name}.ok()) << Message({name}); "
            for name in sorted(outcomes)
            if re.search(rf"\b{name} =", code)
        )
        line = text.count("\n", 0, block.start(2)) + 1
        scopes.append(f'{{\n#line {line} "{page}"\n{code}{checks}\n')
    if not scopes:
        return ""
    name = re.sub(r"\W", "", page.stem.title())
    return f"""
TEST(Docs, {name}) {{
  const char* const target_before_page = fusenorm::ActiveTarget();
  bool reached_end = false;
  [&]() -> AnyValue {{
{"".join(scopes)}{"}" * len(scopes)}
    return reached_end = true;
  }}();
  EXPECT_TRUE(reached_end) << "a block returned early";
  EXPECT_TRUE(fusenorm::SetTarget(target_before_page).ok());
}}
"""


def main(root: Path, output: Path, skipped: list[str]) -> None:
    hoisted: list[str] = []
    pages = [*root.glob("README.md"), *sorted(root.glob("docs/*.md"))]
    tests = "".join(page_test(page, hoisted) for page in pages if page.name not in skipped)
    source = PREAMBLE + "\n".join(dict.fromkeys(hoisted)) + "\n" + tests
    # An unchanged file is not compiled again.
    if not output.exists() or output.read_text(encoding="utf-8") != source:
        output.write_text(source, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
