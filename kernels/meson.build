embed = files('embed.py')
