"""What every test needs, however the run was started."""

import signal

# A script's background jobs ignore SIGINT, and so would the processes that tests start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
