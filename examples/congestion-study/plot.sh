#!/bin/sh
# plot.sh METRIC TITLE FILE draws one metric of the study, in the words of a paper.
exec wiretrial report study --plot "$1" --x buffer --series cc --facet trace --out "$3" \
    --label "$1=$2" --label buffer="Buffer size" --label cubic=CUBIC --label reno=Reno \
    --label 15kb="15 kB" --label 60kb="60 kB" --label 240kb="240 kB" \
    --label traces/still.down=Still --label traces/walking.down=Walking \
    --label traces/driving.down=Driving
