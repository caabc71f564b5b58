# Copy to .github/workflows/. Fails each night on which a stage differs from the spec.
name: Drift

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read
  id-token: write

jobs:
  drift:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        stage: [staging, production]
    environment: ${{ matrix.stage }}-plan
    env:
      SHELLFORM_STAGE: ${{ matrix.stage }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 22
      - run: npm ci
      - uses: aws-actions/configure-aws-credentials@v6
        with:
          role-to-assume: ${{ vars.AWS_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      # Exits with 2 on changes or drift, and with 1 on an error. The run's summary shows which.
      - name: Look for drift
        env:
          SHELLFORM_PASSPHRASE: ${{ secrets.SHELLFORM_PASSPHRASE }}
        run: exec node_modules/.bin/shellform plan --no-lock --detailed-exitcode
