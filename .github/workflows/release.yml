# Builds the archives, tries each one, and for a tag signs and publishes them. See docs/contributing.md.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The container decides the oldest C library that the program runs on.
          - { platform: linux_amd64, runner: ubuntu-24.04, container: "rust:1.95.0-bookworm" }
          - { platform: linux_arm64, runner: ubuntu-24.04-arm, container: "rust:1.95.0-bookworm" }
          - { platform: darwin_arm64, runner: macos-15, container: "" }
          - { platform: darwin_amd64, runner: macos-15-intel, container: "" }
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the archive
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
          git config --global --add safe.directory "$PWD"
          scripts/package dist
          echo "ARCHIVES=file://$PWD/dist" >>"$GITHUB_ENV"
      - name: Install it, as users do
        uses: ./
        with:
          url: ${{ env.ARCHIVES }}
          as-terraform: "true"
      - name: Try it
        run: tests/shipping/try
      - name: Check that the tag names this release
        if: github.ref_type == 'tag'
        run: test "$(firma version | sed -n '1s/.* firma //p')" = "${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.platform }}
          path: dist/
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      attestations: write
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          sparse-checkout: scripts
      - uses: actions/download-artifact@v6
        with:
          path: dist
          merge-multiple: true
      # GitHub signs for a private repository only on some of its plans.
      - name: Sign the archives
        if: ${{ !github.event.repository.private }}
        uses: actions/attest-build-provenance@v3
        with:
          subject-path: dist/*.tar.gz
      - name: Check a signature, as users do
        if: ${{ !github.event.repository.private }}
        env:
          GH_TOKEN: ${{ github.token }}
          FIRMA_SIGNED_BY: ${{ github.repository }}@${{ github.ref_name }}
        run: scripts/install "file://$PWD/dist" "$RUNNER_TEMP/bin"
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
