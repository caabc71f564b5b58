# Copy to .github/workflows/. Posts each stage's plan on the pull request.
name: Plan

on: pull_request

permissions:
  contents: read
  id-token: write
  pull-requests: write

jobs:
  plan:
    # A plan runs the branch's read scripts with real credentials, so forks get none.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        stage: [staging, production]
    environment: ${{ matrix.stage }}-plan
    concurrency:
      group: plan-${{ matrix.stage }}-${{ github.event.pull_request.number }}
      cancel-in-progress: true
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

      # Without the lock, a plan neither waits for an apply nor leaves a lock behind when cancelled.
      - name: Plan
        id: plan
        env:
          SHELLFORM_PASSPHRASE: ${{ secrets.SHELLFORM_PASSPHRASE }}
        run: exec node_modules/.bin/shellform plan --no-lock --markdown > plan.md

      - name: Write or update the comment
        if: ${{ !cancelled() && steps.plan.outcome != 'skipped' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          export MARK="<!-- shellform $SHELLFORM_STAGE -->"
          { printf '%s\n## %s\n\n' "$MARK" "$SHELLFORM_STAGE"; cat plan.md; } > comment.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          id=$(gh api --paginate "$issues/$NUMBER/comments" \
            --jq '.[] | select(.user.type == "Bot" and (.body | startswith(env.MARK))) | .id' | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field body=@comment.md
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@comment.md
          fi
