# `npm run image` carries this out too, with each RUN in a folder of the machine. Keep to relative paths there.
FROM node:24-alpine AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY scripts scripts
COPY src src
COPY tsconfig.json ./
RUN node scripts/build.js --cli
# The build has bundled the one class that Weir uses of client-node, which is most of what is installed.
RUN npm uninstall @kubernetes/client-node --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-alpine
WORKDIR /app
COPY --from=build /src/package.json ./
COPY --from=build /src/node_modules node_modules
COPY --from=build /src/dist dist
USER 65532:65532
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
CMD ["run"]
