# Set the repository variable IMAGE to the image's whole name: its registry, its owner and flightdeck.
# For another registry than GitHub's own, also set the variable REGISTRY_USER and the secret REGISTRY_TOKEN.
name: image
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
  packages: write
env:
  RELEASE: "4.6.2"
  IMAGE: ${{ vars.IMAGE }}
jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - run: docker build --tag "${IMAGE:?set the repository variable IMAGE}:latest" .
      - name: Fly real firmware in it
        run: >-
          docker run --rm --entrypoint sh "$IMAGE:latest"
          -c "flightdeck firmware get copter $RELEASE && flightdeck run hover lua_patrol --firmware copter"
      - name: Publish it under its version, and as the latest
        env:
          NAME: ${{ vars.REGISTRY_USER || github.actor }}
          TOKEN: ${{ secrets.REGISTRY_TOKEN || github.token }}
        run: |
          version=$(docker run --rm "$IMAGE:latest" --version | cut -d ' ' -f 2)
          docker tag "$IMAGE:latest" "$IMAGE:$version"
          printf '%s' "$TOKEN" | docker login "${IMAGE%%/*}" --username "$NAME" --password-stdin
          docker push --all-tags "$IMAGE"
