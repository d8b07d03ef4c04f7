# A GitHub Actions job that regression-tests an operator's folder, with no chip and no CANN.
# Copy it to .github/workflows/, and change the three values of `env`.
#
# Make the baseline once, and commit it:
#   aicore-emu sweep $OPERATOR --shapes shapes.csv --dtype fp16,fp32 --out $BASELINE
# To accept a change of the tiling:
#   aicore-emu regress $BASELINE --update
name: operator

on: [push, pull_request]

# The commands run the folder's code, so the job gets no right to write and no secret.
permissions:
  contents: read

env:
  OPERATOR: examples/folders/scale_shift
  BASELINE: examples/folders/scale_shift_baseline.jsonl
  EMULATOR: ".[cpp]" # in your own repository, "aicore-emu[cpp] @ git+URL"

jobs:
  emulate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/aicore_emu
          key: aicore-emu-${{ github.sha }}
          restore-keys: aicore-emu-
      - run: pip install "$EMULATOR"

      - name: The folder builds
        run: aicore-emu check "$OPERATOR"
      - name: Its cases match the golden, with no faults
        run: aicore-emu test "$OPERATOR" --junit cases.xml
      - name: Its tilings are as they were
        run: aicore-emu regress "$BASELINE" --junit tilings.xml

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: junit
          path: "*.xml"
