This file is hidden, and is not even parsed.
