# A Ray cluster of 1 to 16 workers, and a Firesteel server beside its head. It needs the KubeRay
# operator, the image of deploy/Dockerfile in a registry, and a secret:
#
#   kubectl create secret generic firesteel --from-literal=token="$(openssl rand -hex 32)"
#   kubectl apply -f deploy/kuberay.yaml
#   kubectl port-forward service/firesteel 15002
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: firesteel
spec:
  rayVersion: "2.61.0"
  enableInTreeAutoscaling: true
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"
      disable-usage-stats: "true"
    template:
      metadata:
        labels: {app: firesteel}
      spec:
        containers:
          - name: ray-head
            image: firesteel:latest
            resources:
              limits: {cpu: "2", memory: 8Gi}
  workerGroupSpecs:
    - groupName: workers
      replicas: 1
      minReplicas: 1
      maxReplicas: 16
      rayStartParams: {}
      template:
        metadata:
          labels: {app: firesteel}
        spec:
          containers:
            - name: ray-worker
              image: firesteel:latest
              resources:
                limits: {cpu: "16", memory: 64Gi}
              volumeMounts:
                - {name: spill, mountPath: /tmp}
          volumes:
            - {name: spill, emptyDir: {}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: firesteel
spec:
  replicas: 1
  selector:
    matchLabels: {app: firesteel, role: server}
  template:
    metadata:
      labels: {app: firesteel, role: server}
    spec:
      containers:
        - name: server
          image: firesteel:latest
          command: [firesteel, server]
          args:
            - --host=0.0.0.0
            - --cluster=ray://firesteel-head-svc:10001
            - --conf=firesteel.cluster.task.threads=8
            # For shuffles of more than the object store holds:
            # - --conf=firesteel.shuffle.dir=s3://BUCKET/shuffle
          env:
            - name: SPARK_CONNECT_AUTHENTICATE_TOKEN
              valueFrom:
                secretKeyRef: {name: firesteel, key: token}
          ports:
            - {name: connect, containerPort: 15002}
          readinessProbe:
            tcpSocket: {port: connect}
          resources:
            limits: {cpu: "4", memory: 8Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: firesteel
spec:
  selector: {app: firesteel, role: server}
  ports:
    - {name: connect, port: 15002}
---
# Whoever reaches Ray's ports can run code on it, so only these pods may.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: firesteel
spec:
  podSelector:
    matchLabels: {app: firesteel}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: firesteel}
    - ports:
        - port: 15002
