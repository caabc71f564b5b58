# "shellform test" makes the objects, checks the scripts, and destroys the objects again.
source: ./shellform.yaml

# The test works in a scratch folder, so it never meets the real site.
defaults:
  working_directory: ${{ test.dir }}

steps:
  - vars: { name: you }
    expect: { page: update }
    check: test "$OUT_page" = "Hello, you!"

  # Drift is seen and repaired.
  - before: echo defaced > "$SHELLFORM_TEST_DIR/site/index.html"
    expect: { page: update }
