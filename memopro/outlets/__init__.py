"""Where a reminder goes besides the screen: the system's voice, and a webhook."""
