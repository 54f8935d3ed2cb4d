# Written by `npm run monitoring`.
apiVersion: 1
providers:
  - name: runcast
    folder: Runcast
    type: file
    options:
      path: /etc/grafana/dashboards
