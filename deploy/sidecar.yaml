# An agent with the recorder beside it. Needs Kubernetes 1.29 or later, and first:
#   kubectl create secret generic tooltape --from-literal=key=KEY --from-literal=token=TOKEN
#   kubectl create configmap tooltape --from-file=tooltape.yaml
# A StatefulSet gives each recorder a disk of its own, so that unfinished runs and waiting uploads
# outlive the pod. A pod's containers share their ports, so the agent must leave 8080 free.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: support-agent
spec:
  serviceName: support-agent
  replicas: 2
  selector:
    matchLabels: {app: support-agent}
  template:
    metadata:
      labels: {app: support-agent}
    spec:
      terminationGracePeriodSeconds: 90
      securityContext: {fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
      initContainers:
        # With restartPolicy it is a sidecar: it starts before the agent, and stops after it.
        - name: recorder
          image: tooltape
          restartPolicy: Always
          args: [record, /data/recordings/, --host, 0.0.0.0, --port, "8080", --sample, "0.1", --max-age-days, "14", --max-size-mb, "8000"]
          env:
            - name: TOOLTAPE_KEY
              valueFrom: {secretKeyRef: {name: tooltape, key: key}}
            - name: TOOLTAPE_TOKEN
              valueFrom: {secretKeyRef: {name: tooltape, key: token}}
          ports:
            - {name: recorder, containerPort: 8080}
          startupProbe:
            httpGet: {path: /_tooltape/health, port: recorder}
            periodSeconds: 1
            failureThreshold: 120
          # Restarts a recorder whose store worker has died. The agent's calls fail for those seconds;
          # to choose the moment yourself, probe /_tooltape/health and act on RecorderStoresNothing.
          livenessProbe:
            httpGet: {path: /_tooltape/storing, port: recorder}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: recordings, mountPath: /data}
            - {name: settings, subPath: tooltape.yaml, mountPath: /data/tooltape.yaml}
            - {name: scratch, mountPath: /tmp}
      containers:
        - name: agent
          image: support-agent
          env:
            - name: TOOLTAPE_TOKEN
              valueFrom: {secretKeyRef: {name: tooltape, key: token}}
            - {name: https_proxy, value: "http://tooltape:$(TOOLTAPE_TOKEN)@127.0.0.1:8080"}
            - {name: http_proxy, value: "$(https_proxy)"}
            - {name: TOOLTAPE_URL, value: "http://127.0.0.1:8080"}
            - {name: TOOLTAPE_MODE, value: record}
            - {name: SSL_CERT_FILE, value: /etc/tooltape/authority.pem}
            - {name: REQUESTS_CA_BUNDLE, value: /etc/tooltape/authority.pem}
            - {name: NODE_EXTRA_CA_CERTS, value: /etc/tooltape/authority.pem}
          volumeMounts:
            # The certificate alone: the agent sees neither its private key nor the cassettes.
            - name: recordings
              subPath: home/ca/mitmproxy-ca-cert.pem
              mountPath: /etc/tooltape/authority.pem
              readOnly: true
      volumes:
        - {name: settings, configMap: {name: tooltape}}
        - {name: scratch, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: recordings}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
