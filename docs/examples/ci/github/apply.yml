# Copy to .github/workflows/. On a merge, applies staging, then plans production and applies that
# very plan once a reviewer of the "production" environment approves it.
name: Apply

on:
  push:
    branches: [main]

permissions:
  contents: read
  id-token: write

# One run at a time, and never cancelled halfway.
concurrency:
  group: apply
  cancel-in-progress: false

jobs:
  staging:
    runs-on: ubuntu-latest
    environment: staging
    env:
      SHELLFORM_STAGE: staging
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
      # GitHub sends a cancellation only to the step's first process. `exec` makes that shellform.
      - name: Apply
        env:
          SHELLFORM_PASSPHRASE: ${{ secrets.SHELLFORM_PASSPHRASE }}
        run: exec node_modules/.bin/shellform apply --lock-timeout 5m --auto-approve
      # If the state cannot be written, as when the credentials expire, this file is the only record of the run.
      - name: Keep the rescue file
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: staging-rescue-${{ github.run_attempt }}
          path: "*.rescue-*"
          if-no-files-found: ignore

  plan-production:
    needs: staging
    runs-on: ubuntu-latest
    environment: production-plan
    env:
      SHELLFORM_STAGE: production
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
      # The reviewer reads this plan in the run's summary. The passphrase encrypts the file.
      - name: Plan
        env:
          SHELLFORM_PASSPHRASE: ${{ secrets.SHELLFORM_PASSPHRASE }}
        run: exec node_modules/.bin/shellform plan --no-lock --out production.plan
      - uses: actions/upload-artifact@v7
        with:
          name: production-plan
          path: production.plan
          retention-days: 7

  production:
    needs: plan-production
    runs-on: ubuntu-latest
    environment: production
    env:
      SHELLFORM_STAGE: production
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
      - uses: actions/download-artifact@v8
        with:
          name: production-plan
      - name: Apply
        env:
          SHELLFORM_PASSPHRASE: ${{ secrets.SHELLFORM_PASSPHRASE }}
        run: exec node_modules/.bin/shellform apply production.plan --lock-timeout 5m
      - name: Keep the rescue file
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: production-rescue-${{ github.run_attempt }}
          path: "*.rescue-*"
          if-no-files-found: ignore
