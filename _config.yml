title: Topic models for images
author: the lmvlib developers
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", "**/.*", _build, student, lmvlib, tests, data_scripts, tools, benchmarks]
bibtex_bibfiles: [book/references.bib]

execute:
  execute_notebooks: cache  # see tools/execution.py
  timeout: 300
  stderr_output: error

parse:
  myst_enable_extensions: [amsmath, attrs_block, colon_fence, dollarmath]

sphinx:
  extra_extensions:
    - sphinx-mathjax-offline
    - sphinx_proof
    - sphinx_exercise
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
  local_extensions:
    tools.downloads: .
    tools.execution: .
    tools.numbering: .
    tools.photo_buttons: .
    tools.search_entries: .
    tools.unbroken: .
    tools.sphinx_hooks: .
    tools.source_pages: .
  config:
    autodoc_default_options: {members: true, member-order: bysource}
    autodoc_typehints: none
    autodoc_inherit_docstrings: false
    add_module_names: false
    default_role: literal
    exercise_style: solution_follow_exercise  # a link in the title would not unfold it
    napoleon_use_param: false
    napoleon_custom_sections: [[Attributes, params_style]]
    toc_object_entries_show_parents: hide
    html_context: {default_mode: auto}
    bibtex_reference_style: author_year
    html_static_path: [book/_static]
    html_css_files: [book.css, explore.css]
    html_js_files:  # a module would not load from a file: address
      - [enlarge.js, {defer: defer}]
      - [explore.js, {defer: defer}]  # before the three that use it
      - [explore-bars.js, {defer: defer}]
      - [explore-posterior.js, {defer: defer}]
      - [explore-words.js, {defer: defer}]
      - [narrow.js, {defer: defer}]
      - [photos.js, {defer: defer}]
      - [whereabouts.js, {defer: defer}]
    html_theme_options:
      navbar_persistent: []  # otherwise the menu is dead on a phone
      max_navbar_depth: 1  # the menu has only pages; copying their headings for it is slow
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_merge_streams: true
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
