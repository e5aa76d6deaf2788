# One directory per conversion.
