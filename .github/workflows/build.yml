name: Test and build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Lint and test
        if: runner.os == 'Linux'
        run: .ci/run
      - name: Test
        if: runner.os != 'Linux'
        run: python -m pip install -e ".[test]" && python -m pytest
      - name: Build the folder
        run: |
          python -m venv built
          programs=built/${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}
          "$programs/pip" install ".[bundle]"
          "$programs/pyinstaller" bundle/homolog.spec
      - name: Run the sample from it
        run: |
          dist/Homolog/homolog demo --folder sample
          dist/Homolog/homolog train sample/train.csv -o model.npz
          dist/Homolog/homolog place model.npz sample -o placed.csv
      - name: Pack it, keeping links and permissions
        run: tar -czf Homolog.tar.gz -C dist .
      - uses: actions/upload-artifact@v4
        with:
          name: Homolog-${{ runner.os }}
          path: Homolog.tar.gz
