# The autoscaler sets the number of replicas.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: peshkar-worker
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels: {app.kubernetes.io/name: peshkar, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: peshkar, app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      # The 30 seconds of --drain-seconds, 20 seconds for the last batch, and a margin.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: peshkar
          command: [peshkar]
          # One process for each requested core. The default would be one for each core of the node.
          args: [worker, --workers=2]
          env:
            - {name: PESHKAR_REDIS_URL, value: "redis://peshkar-redis:6379"}
            - name: PESHKAR_REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: peshkar, key: redis-password}
          # A rollout stops an old pod only when the new one has warmed up and registered.
          # No liveness probe is needed, because the pool restarts a dead or hung worker.
          startupProbe:
            exec:
              command: [peshkar, status, --local]
            periodSeconds: 5
            timeoutSeconds: 30
            failureThreshold: 60
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: peshkar-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: peshkar-worker}
  minReplicas: 1
  maxReplicas: 16
  metrics:
    - type: External
      external:
        metric: {name: peshkar_queue_age_seconds}
        target: {type: Value, value: "3"}
  behavior:
    # The age falls to zero as soon as the workers keep up, so scale down gradually.
    scaleDown:
      stabilizationWindowSeconds: 300
      policies: [{type: Percent, value: 25, periodSeconds: 60}]
    scaleUp:
      policies: [{type: Percent, value: 100, periodSeconds: 30}]
