# Copy to .github/workflows/. For a repository with two projects, where app/ reads the outputs of network/.
# On a merge, applies staging of both, in that order.
name: Apply projects

on:
  push:
    branches: [main]

permissions:
  contents: read
  id-token: write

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
      - name: Apply network
        env:
          SHELLFORM_PASSPHRASE: ${{ secrets.SHELLFORM_PASSPHRASE }}
        run: exec node_modules/.bin/shellform -C network apply --lock-timeout 5m --auto-approve
      # Its data source, "shellform: { dir: ../network }", reads the same stage with the same passphrase.
      - name: Apply app
        env:
          SHELLFORM_PASSPHRASE: ${{ secrets.SHELLFORM_PASSPHRASE }}
        run: exec node_modules/.bin/shellform -C app apply --lock-timeout 5m --auto-approve
      - name: Keep the rescue file
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: staging-rescue-${{ github.run_attempt }}
          path: "*/*.rescue-*"
          if-no-files-found: ignore
