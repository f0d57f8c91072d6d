from bayeslaw.cli import main

raise SystemExit(main())
