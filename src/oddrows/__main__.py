from oddrows.cli import main

main()
