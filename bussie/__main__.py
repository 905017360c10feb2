from bussie.cli import app

app(prog_name="bussie")
