FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY . .
RUN npm ci --ignore-scripts \
  && npm run bundle \
  && npm ci --ignore-scripts --omit=dev \
  && rm -rf node_modules/@runcast

FROM node:22-bookworm-slim
# Only `runcast up` without an outside Redis uses this server.
RUN apt-get update \
  && apt-get install -y --no-install-recommends redis-server \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node /data \
  && ln -s /app/dist/runcast.js /usr/local/bin/runcast
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist

USER node
WORKDIR /data
# Loopback inside a container cannot be reached from outside it. What is published decides who can connect.
ENV NODE_ENV=production RUNCAST_DATA_DIR=/data RUNCAST_HOST=0.0.0.0 RUNCAST_PORT=7860
EXPOSE 7860
HEALTHCHECK --interval=10s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.RUNCAST_PORT}/readyz`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["runcast"]
CMD ["up"]
