format: jb-book
root: book/index
parts:
  - caption: Foundations
    numbered: 1
    chapters:
      - file: book/foundations/patches
      - file: book/foundations/lda
  - caption: Fei-Fei and Perona
    numbered: 1
    chapters:
      - file: book/themes/theme_models
      - file: book/themes/message_passing
      - file: book/themes/scenes
      - file: book/themes/what_matters
  - caption: Larlus and Jurie
    numbered: 1
    chapters:
      - file: book/vocabularies/generative_process
      - file: book/vocabularies/gibbs_sampler
      - file: book/vocabularies/convergence
      - file: book/vocabularies/by_topics
      - file: book/vocabularies/by_words
      - file: book/vocabularies/why_better
  - caption: Segmentation
    numbered: 1
    chapters:
      - file: book/segmentation/documents
      - file: book/segmentation/supervision
  - caption: Beyond the papers
    numbered: 1
    chapters:
      - file: book/beyond/what_came_next
      - file: book/beyond/own_images
  - caption: What we found
    chapters:
      - file: book/start/summary
      - file: book/start/scorecard
  - caption: To look things up  # the main text, which `make pdf` prints, ends with this part
    chapters:
      - file: book/reference/glossary
      - file: book/reference/notation
      - file: book/reference/bibliography
  - caption: Labs
    numbered: 1
    chapters:
      - file: book/labs/lab_gibbs
      - file: book/labs/lab_e_step
      - file: book/labs/lab_words
      - file: book/labs/lab_documents
  - caption: Appendices
    numbered: 1
    style: alphaupper
    chapters:
      - file: book/appendices/gaps
      - file: book/appendices/four_remarks
      - file: book/appendices/clean_test
      - file: book/appendices/settings_scenes
      - file: book/appendices/settings_words
      - file: book/appendices/settings_segmentation
      - file: book/appendices/making_it_fast
      - file: book/appendices/later_methods
      - file: book/appendices/learnt_features
      - file: book/appendices/speed
  - caption: Inside the library
    numbered: 1
    style: alphaupper
    chapters:
      - file: book/library/features
      - file: book/library/words
      - file: book/library/lda
      - file: book/library/mixture
      - file: book/library/themes
      - file: book/library/documents
  - caption: Reference
    chapters:
      - file: book/reference/paper_map
      - file: book/reference/errata
      - file: book/reference/data
      - file: book/reference/files
      - file: book/reference/api
      - file: book/reference/limits
      - file: book/reference/rerun
      - file: book/reference/teaching
      - file: book/labs/marking
