"""Cases from finished tasks, and the skills that they share."""
