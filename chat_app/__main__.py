from chat_app.cli import main

main(prog_name="threadfold")
