# Copy to .gitlab-ci.yml. The spec names each stage's state, here a postgres:// URL. Set PGPASSWORD and
# SHELLFORM_PASSPHRASE as CI/CD variables, once for each of the environments staging and production.
stages: [plan, staging, review, production]

default:
  image: node:22
  before_script:
    - npm ci

variables:
  FORCE_COLOR: "1"

.each-stage:
  stage: plan
  parallel:
    matrix:
      - STAGE: [staging, production]
  environment:
    name: $STAGE
    action: prepare

.on-merge:
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

# If the state cannot be written, the rescue file is the only record of the run.
.apply:
  extends: .on-merge
  artifacts:
    when: on_failure
    paths: ["*.rescue-*"]
    expire_in: 90 days

plan:
  extends: .each-stage
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  script:
    - node_modules/.bin/shellform plan --stage "$STAGE" --no-lock

# Runs from a pipeline schedule. Exits with 2 on changes or drift, and with 1 on an error.
drift:
  extends: .each-stage
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - node_modules/.bin/shellform plan --stage "$STAGE" --no-lock --detailed-exitcode

apply-staging:
  extends: .apply
  stage: staging
  environment: staging
  resource_group: staging
  script:
    - node_modules/.bin/shellform apply --stage staging --lock-timeout 5m --auto-approve

plan-production:
  extends: .on-merge
  stage: review
  environment:
    name: production
    action: prepare
  script:
    - node_modules/.bin/shellform plan --stage production --no-lock --out production.plan
  artifacts:
    paths: [production.plan]
    expire_in: 7 days

# Read the log of plan-production, then start this job by hand. It applies that very plan.
apply-production:
  extends: .apply
  stage: production
  when: manual
  # Without this, the pipeline passes even if a manual job fails.
  allow_failure: false
  needs: [plan-production]
  environment: production
  resource_group: production
  script:
    - node_modules/.bin/shellform apply production.plan --stage production --lock-timeout 5m
