global:
  scrape_interval: 15s
  evaluation_interval: 1m

rule_files: [generated/alerts.yml]

scrape_configs:
  # The alerts and the dashboard look for jobs whose name starts with "runcast".
  - job_name: runcast
    authorization:
      credentials_file: /secrets/token
    static_configs:
      - targets: ["predictor:7860", "collector:7861", "trainer:7862"]
