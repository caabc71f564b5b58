# The image holds the project, shellform and the tools that its scripts call. The state is in S3 or PostgreSQL.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: shellform-reconcile
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # The next scheduled round is the retry.
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          # Longer than --timeout and its 30 seconds of grace, so that an evicted pod releases the lock.
          terminationGracePeriodSeconds: 660
          containers:
            - name: reconcile
              image: example.com/shop-infra:1.4.0
              workingDir: /srv/shop
              command: [node_modules/.bin/shellform]
              args: [reconcile, --stage=production, --rounds=1, "--allow=create,update", --timeout=10m, --json]
              envFrom:
                # Holds SHELLFORM_PASSPHRASE and the credentials of the store and the scripts.
                - secretRef: { name: shellform-shop }
