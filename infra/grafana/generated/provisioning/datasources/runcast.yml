# Written by `npm run monitoring`.
apiVersion: 1
datasources:
  - name: Prometheus
    uid: runcast-prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
