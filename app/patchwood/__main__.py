from patchwood.cli import main

main()
