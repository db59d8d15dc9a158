/** Moves into place the number that sorting would put at `rank`, with none larger before it, in linear time. */
export function select(numbers: Float64Array, rank: number): void {
  let low = 0;
  let high = numbers.length - 1;
  // A run of unlucky pivots gives way to a sort, so that no input is quadratic.
  for (let rounds = 0; high - low > 16 && rounds < 64; rounds++) {
    const pivot = numbers[(low + high) >>> 1];
    let left = low;
    let right = high;
    while (left <= right) {
      while (numbers[left] < pivot) left++;
      while (numbers[right] > pivot) right--;
      if (left > right) break;
      const swapped = numbers[left];
      numbers[left++] = numbers[right];
      numbers[right--] = swapped;
    }
    if (rank <= right) high = right;
    else if (rank >= left) low = left;
    else return;
  }
  numbers.subarray(low, high + 1).sort();
}
