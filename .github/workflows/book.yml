name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  PYTHONUTF8: "1"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install -c constraints.txt -e ".[book,test]"
      - run: pytest -n 2 --dist loadscope --nbval --nbval-current-env --nbval-sanitize-with tests/nbval.cfg tests book

  book:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make lint book test-pages test-install
        env:
          CHROMIUM: google-chrome
          LMV_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
          LMV_SITE: ${{ vars.LMV_SITE }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  publish:
    if: github.event_name == 'push'
    needs: [test, book]
    runs-on: ubuntu-latest
    timeout-minutes: 15
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5

  # Colab and Binder open notebooks from a branch. It holds the site's downloads, and no history.
  notebooks:
    needs: publish
    runs-on: ubuntu-latest
    timeout-minutes: 15
    concurrency: notebooks
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: github-pages
      - run: |
          tar -xf artifact.tar ./notebooks
          cd notebooks
          git init --quiet
          git add .
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com \
            commit --quiet -m "Publish the notebooks of $GITHUB_SHA"
          git push --force "$REMOTE" HEAD:refs/heads/plain-notebooks
        env:
          REMOTE: https://x-access-token:${{ github.token }}@github.com/${{ github.repository }}
