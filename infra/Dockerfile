# Build from the repository's root: docker build -f infra/Dockerfile .

FROM node:22-slim AS build
WORKDIR /app
# The sources come before the install, because `npm ci` compiles them through the `prepare` script.
COPY package.json package-lock.json tsconfig*.json ./
COPY schemas schemas
COPY services services
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-slim
ENV NODE_ENV=production HANDOFF_HOME=/data
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/package.json ./
COPY --from=build /app/schemas schemas
COPY --from=build /app/dist dist
# A new volume takes its owner from the folder that it is mounted on.
RUN install -d -o node -g node /data
USER node
EXPOSE 8080
ENTRYPOINT ["node", "dist/services/cli/main.js"]
CMD ["--help"]
