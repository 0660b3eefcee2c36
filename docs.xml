<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="7" failures="0" disabled="0" errors="0" time="0.207" timestamp="2026-12-25T14:33:11.642" name="AllTests">
  <testsuite name="Docs" tests="7" failures="0" disabled="0" skipped="0" errors="0" time="0.207" timestamp="2026-12-25T14:33:11.642">
    <testcase name="Readme" file="tests/docs/docs_test.cc" line="25" status="run" result="completed" time="0.001" timestamp="2026-12-25T14:33:11.642" classname="Docs" />
    <testcase name="Effects" file="/work/wt-lead/README.md" line="49" status="run" result="completed" time="0.006" timestamp="2026-12-25T14:33:11.644" classname="Docs" />
    <testcase name="GroupNorm" file="/work/wt-lead/docs/effects.md" line="105" status="run" result="completed" time="0.007" timestamp="2026-12-25T14:33:11.650" classname="Docs" />
    <testcase name="Images" file="/work/wt-lead/docs/group-norm.md" line="130" status="run" result="completed" time="0.025" timestamp="2026-12-25T14:33:11.658" classname="Docs" />
    <testcase name="Jpeg" file="/work/wt-lead/docs/images.md" line="245" status="run" result="completed" time="0.008" timestamp="2026-12-25T14:33:11.686" classname="Docs" />
    <testcase name="Recipes" file="/work/wt-lead/docs/jpeg.md" line="112" status="run" result="completed" time="0" timestamp="2026-12-25T14:33:11.694" classname="Docs" />
    <testcase name="Targets" file="/work/wt-lead/docs/recipes.md" line="280" status="run" result="completed" time="0.155" timestamp="2026-12-25T14:33:11.694" classname="Docs" />
  </testsuite>
</testsuites>
