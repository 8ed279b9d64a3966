# The queue needs no volume: when Redis restarts, gateways resubmit their jobs.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: peshkar-redis
spec:
  replicas: 1
  # Two independent servers behind one Service would separate gateways from workers.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: peshkar, app.kubernetes.io/component: redis}
  template:
    metadata:
      labels: {app.kubernetes.io/name: peshkar, app.kubernetes.io/component: redis}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:8.12.0
          # The password reaches Redis on standard input, not as an argument.
          command: [sh, -ec]
          args:
            - |
              exec redis-server - <<END
              requirepass "$REDISCLI_AUTH"
              maxmemory 1gb
              maxmemory-policy noeviction
              save ""
              END
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: peshkar, key: redis-password}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            exec:
              command: [sh, -c, "redis-cli ping | grep -q PONG"]
            periodSeconds: 2
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1536Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: peshkar-redis
spec:
  selector: {app.kubernetes.io/name: peshkar, app.kubernetes.io/component: redis}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: peshkar-redis
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: peshkar, app.kubernetes.io/component: redis}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: peshkar}
