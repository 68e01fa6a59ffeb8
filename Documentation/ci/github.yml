# SPDX-License-Identifier: GPL-2.0
#
# An example for your own project: copy it to .github/workflows/rdma.yml and set
# the three variables.  See Documentation/ci.md in spx.
name: RDMA tests

on: [push, pull_request]

permissions:
  contents: read

env:
  SPX_REPOSITORY: OWNER/spx
  SPX_COMMIT: FULL-COMMIT-ID
  PACKAGES: gcc libc6-dev libibverbs-dev

jobs:
  rdma:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        kernel: ["6.1", "6.12"]
    steps:
      - uses: actions/checkout@v4

      - name: Restore the image
        id: cache
        uses: actions/cache/restore@v4
        with:
          path: spx-image
          key: spx-image ${{ env.SPX_COMMIT }} ${{ env.PACKAGES }}

      - name: Fetch spx
        if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/checkout@v4
        with:
          repository: ${{ env.SPX_REPOSITORY }}
          ref: ${{ env.SPX_COMMIT }}
          path: spx

      - name: Build the image
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          docker run --rm -v "$PWD/spx:/spx" -w /spx -e PACKAGES debian:12 \
            sh -c 'apt-get update && apt-get install -y make && make image'
          cp -r spx/build/image spx-image

      - name: Save the image
        if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: spx-image
          key: ${{ steps.cache.outputs.cache-primary-key }}

      - name: Install QEMU
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends qemu-system-x86
          if [ -e /dev/kvm ]; then sudo chown "$USER" /dev/kvm; fi

      - name: Test
        run: spx-image/run --kernel ${{ matrix.kernel }} --out results -- bash rdma-test.sh

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results-${{ matrix.kernel }}
          path: results
