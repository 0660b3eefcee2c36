// A user's program. It checks every kernel on every target that the CPU supports.

#include <cstdio>

#include "known_values.h"

int main() {
  fusenorm::ThreadPool pool(2);
  int passed = 0;
  for (const fusenorm::TargetInfo& target : fusenorm::Targets()) {
    if (!target.supported) continue;
    std::string fault = fusenorm::SetTarget(target.name).message();
    fault += fusenorm::test::CheckKernels(&pool);
    std::printf("%s: %s\n", target.name, fault.empty() ? "ok" : fault.c_str());
    if (!fault.empty()) return 1;
    ++passed;
  }
  return passed > 0 ? 0 : 1;
}
