find . -mindepth 1 -printf '%p %m\n' | sort
cat 'with space'
