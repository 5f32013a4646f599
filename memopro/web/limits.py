"""What the server takes before it refuses. Each is well above real use, and docs/api.md lists them."""

MAX_JSON_BYTES = 256 * 2**10
MAX_FRAME_BYTES, MAX_FRAME_PIXELS = 8 * 2**20, 20_000_000
MAX_VIDEO_BYTES = 4 * 2**30
REQUESTS_A_SECOND, REQUEST_BURST = 500, 2000  # from one address
WRONG_TOKENS_A_SECOND, WRONG_TOKEN_BURST = 0.2, 20
FRAMES_A_SECOND, FRAME_BURST = 60, 120  # to one watch
MAX_WATCHES, KEPT_WATCHES = 3, 6  # running at once, and remembered
KEPT_MOMENTS = 3600  # of one watch, each with a picture of about 25 kB
FRAME_PATIENCE_S = 60
MAX_SOUND_BYTES = 4 * 2**20
MAX_CONVERSATIONS, SOUND_PATIENCE_S = 3, 60
MAX_LISTENERS, EVENT_BACKLOG = 64, 1000
KEPT_REMINDERS = 20  # for a listener that comes back
MAX_DROP_BYTES, MAX_WAITING_DROPS = 2 * 2**30, 8
MAX_WAITING_NOTES = 1000
MIN_TOKEN_CHARS = 16
