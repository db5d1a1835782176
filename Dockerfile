FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm run build
# Downloads the release that src/oracles/secrets pins, and refuses one whose SHA-256 differs.
RUN npx tsx -e 'import("./src/oracles/secrets/install.ts").then((m) => m.installGitleaks({ XDG_CACHE_HOME: "/tmp" }))' \
  && mv /tmp/converge/gitleaks-*/gitleaks /usr/local/bin/gitleaks
RUN npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=build /usr/local/bin/gitleaks /usr/local/bin/gitleaks
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000
USER node
EXPOSE 3000
HEALTHCHECK CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/healthz`).then((r) => process.exit(r.ok ? 0 : 1))"]
# Not through npm, which would stand between SIGTERM and the App.
CMD ["node", "dist/converge.js", "serve"]
