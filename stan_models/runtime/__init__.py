"""What every model runs on: the fit process, PyStan and the convergence rule."""
