# yaml-language-server: $schema=https://raw.githubusercontent.com/Azure/azure-dev/main/schemas/v1.0/azure.yaml.json
name: rolecall
requiredVersions:
  azd: '>= 1.23.5'
services:
  app:
    project: .
    host: function
    language: js
    # `npm run build` makes one bundle, and .funcignore leaves out the rest.
    remoteBuild: false
    hooks:
      prepackage:
        posix:
          shell: sh
          run: npm run build && node dist/cli/rolecall.js validate --policy rolecall.yaml
        windows:
          shell: pwsh
          run: npm run build && node dist/cli/rolecall.js validate --policy rolecall.yaml
