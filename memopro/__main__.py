from memopro.cli import main

main()
