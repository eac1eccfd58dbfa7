"""Claude Code's session files and its stream-json output. docs/formats.md says what is read."""
