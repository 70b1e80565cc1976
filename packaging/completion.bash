# Bash completion for prismfem. Commands and options are read from its --help, and each command's.

_prismfem() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]}
  local words= suffix=
  case $previous in
    --device) words="auto cpu gpu cpu+gpu" ;;
    --memory) words="auto buffers mapped svm-coarse svm-fine svm" ;;
    --assembly) words="auto host device" ;;
    --solver) words="auto host device" && [[ $command == compare ]] && words+=" both" ;;
    --precision) words="double single" ;;
    --out) suffix=/ ;;
    --set | --vary | --repeat | --time-limit | --element | --equation | --size) ;;
    *)
      if [[ $word == -* ]]; then
        words=$("$1" "$command" --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\).*/\1/p')
        ((COMP_CWORD > 1)) || words="--help --version"
      elif ((COMP_CWORD == 1)); then
        words=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p')
      elif [[ $command == lab && $previous == --kernel ]]; then
        suffix=.cl
      elif [[ $command == lab ]]; then
        words="integration matmul convolution"
      elif [[ " ${COMP_WORDS[*]} " == *" --merge "* ]]; then
        suffix=.json
      elif [[ $command != devices && $command != study ]]; then
        suffix=.xml
      fi
      ;;
  esac
  if [[ $suffix ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -o plusdirs -f -X "!*$suffix" -- "$word")
  else
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  fi
}

complete -F _prismfem prismfem
