apiVersion: apps/v1
kind: Deployment
metadata:
  name: peshkar-gateway
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: peshkar, app.kubernetes.io/component: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: peshkar, app.kubernetes.io/component: gateway}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      automountServiceAccountToken: false
      # The preStop delay, the 30 seconds of --drain-seconds, and a margin.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gateway
          image: peshkar
          command: [peshkar]
          args:
            - gateway
            - --redis-url=redis://peshkar-redis:6379
            - --host=0.0.0.0
            - --tokens-file=/run/peshkar/tokens
            - --tls-cert=/run/peshkar/tls.crt
            - --tls-key=/run/peshkar/tls.key
            # The kubelet's gRPC probes connect without TLS.
            - --health-port=50052
            - --metrics-host=0.0.0.0
            - --metrics-port=9090
          env:
            - name: PESHKAR_REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: peshkar, key: redis-password}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50052}
            - {name: metrics, containerPort: 9090}
          readinessProbe:
            grpc: {port: 50052}
            periodSeconds: 5
          livenessProbe:
            grpc: {port: 50052, service: liveness}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # The Service stops sending new connections before the gateway gets SIGTERM.
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /run/peshkar, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: secrets
          projected:
            sources:
              - secret:
                  name: peshkar
                  items: [{key: tokens, path: tokens}]
              - secret:
                  name: peshkar-tls
                  items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: peshkar
spec:
  selector: {app.kubernetes.io/name: peshkar, app.kubernetes.io/component: gateway}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: peshkar-gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: peshkar, app.kubernetes.io/component: gateway}
