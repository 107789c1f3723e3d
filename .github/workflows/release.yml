name: release

# A run by hand builds and tries everything, and publishes nothing.
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Gather the licences of the Rust libraries, for the wheel and the archive
        run: |
          cargo install --locked cargo-bundle-licenses@5.0.0
          cargo bundle-licenses --format yaml --output LICENSE-DEPENDENCIES.yaml
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: "1.95"
          manylinux: "2_28"
          args: --release --strip --out wheels
      - name: Make the archive, and try it and the wheel
        id: pack
        env:
          TARGET: ${{ matrix.target }}
        run: |
          scripts/pack-release "$TARGET" wheels/*.whl dist
          echo "wheel=$(echo wheels/*.whl)" >>"$GITHUB_OUTPUT"
      - name: Try the action
        uses: ./
        with:
          package: ${{ steps.pack.outputs.wheel }}
          files: examples/call.yaml
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Publish, if the tag names the version that was built
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          ls "wiretrial-${GITHUB_REF_NAME#v}"-*.whl
          sha256sum wiretrial-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*
