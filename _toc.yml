format: jb-book
root: book/index
parts:
  - caption: Foundations
    chapters:
      - file: book/foundations/patches
      - file: book/foundations/bag_of_features
      - file: book/foundations/lda
  - caption: Fei-Fei and Perona
    chapters:
      - file: book/themes/theme_models
      - file: book/themes/message_passing
      - file: book/themes/scenes
      - file: book/themes/what_matters
  - caption: Larlus and Jurie
    chapters:
      - file: book/vocabularies/generative_process
      - file: book/vocabularies/gibbs_sampler
      - file: book/vocabularies/making_it_fast
      - file: book/vocabularies/by_topics
      - file: book/vocabularies/by_words
      - file: book/vocabularies/with_boxes
      - file: book/vocabularies/four_remarks
      - file: book/vocabularies/why_better
  - caption: Beyond the papers
    chapters:
      - file: book/beyond/speed
  - caption: Reference
    chapters:
      - file: book/reference/data
      - file: book/reference/rerun
      - file: book/reference/bibliography
