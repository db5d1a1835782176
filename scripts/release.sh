#!/usr/bin/env bash
# Commits the bundle on no branch, tags it vX.Y.Z, moves vX to it, and pushes both tags.
set -euo pipefail

version="v$(node -p 'require("./package.json").version')"
npm run build
git switch --detach
git add --force dist
git -c user.name="github-actions[bot]" -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
  commit --quiet --message "Bundle $version"
git tag "$version"
git tag --force "${version%%.*}"
git push --atomic origin "refs/tags/$version" "+refs/tags/${version%%.*}"
