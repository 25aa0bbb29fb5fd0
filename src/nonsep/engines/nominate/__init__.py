"""NOMINATE, by penalised maximum likelihood."""
