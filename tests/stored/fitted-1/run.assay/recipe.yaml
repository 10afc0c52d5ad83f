format: 1
target: churned
goal: model
steps:
  - step: clean_text
    columns: [city]
    reason: '"city" has 15 variants of case, spacing or encoding, such as "EXETER" for "Exeter".'
  - step: merge_spellings
    columns: [city]
    up_to: keys
    ratio: 5.0
    keep: []
    reason: 'city has 2 rare values within a slip of a frequent one: "Bristlo" to "Bristol" (1), "Norwihc" to "Norwich"
      (1).'
  - step: parse_date
    columns: [joined]
    reason: All 240 values in "joined" are dates, day first, such as "03/05/2022", "05/06/2022".
  - step: parse_number
    columns: [balance]
    reason: '238 of 240 values in "balance" are amounts in $, such as "$191.42", "$272.25". The step blanks the
      other 2: "ask finance".'
  - step: parse_boolean
    columns: [newsletter]
    reason: All 240 values in "newsletter" are yes or no in mixed codings, such as "yes", "no".
  - step: mark_missing
    columns: [satisfaction]
    values: [-999]
    reason: 'In "satisfaction", -999 stands for a gap in 19 cells (7.9%): the other values run from 1 to 10.'
  - step: clean_text
    columns: [region, plan]
    reason: It changes nothing here. In later files, labels that differ only in case or spacing are matched.
  - step: dedupe
    enabled: false
    reason: 1 row repeats an earlier row in every column.
  - step: outliers_iqr
    columns: [monthly_fee, balance, support_calls]
    action: cap
    factor: 3.0
    enabled: false
    reason: '11 values lie more than 3 interquartile ranges outside the quartiles: 1 in "monthly_fee" (out to 1452),
      6 in "balance" (out to 5379.47), 4 in "support_calls" (out to 9). Cap them only if they are errors.'
  - step: drop_missing
    columns: [churned]
    enabled: false
    reason: 1 row has no "churned". They are kept; a model cannot use them.
  - step: remove
    columns: [customer_id]
    reason: "An id, left out of a model's table unless --keep names it: \"customer_id\"."
  - step: flag_missing
    columns: [age, satisfaction]
    reason: 'A gap can be information, which filling would hide: "satisfaction" is 7.9% missing, "age" is 5.8% missing.'
  - step: encode_date
    columns: [joined]
    parts: [days, year, month, day, weekday, season_sin, season_cos]
    reason: 'Models take no dates or times. From "joined" (such as 2021-05-29) come: days, year, month, day, weekday,
      season_sin, season_cos.'
  - step: encode_onehot
    columns: [joined_weekday]
    missing: level
    reason: 'Months, weekdays and hours seldom act in a straight line, so each gets an indicator: "joined_weekday".'
  - step: encode_ordinal
    columns: [newsletter]
    reason: 'Two levels, or levels in an order, need only a code: "newsletter" (2 levels, such as True).'
  - step: encode_onehot
    columns: [city, region, plan]
    max_levels: 40
    missing: level
    reason: 'Labels without an order get one indicator a level: "city" (6 levels, such as "Bristol"), "region" (4
      levels, such as "South West"), "plan" (3 levels, such as "Premium").'
  - step: impute_median
    columns: [joined_days, joined_year, joined_month, joined_day, joined_season_sin, joined_season_cos, age, 
          monthly_fee, balance, support_calls, satisfaction, newsletter]
    infinite: true
    reason: 'Models take no gaps, and there are 35: 19 in "satisfaction", 14 in "age", 2 in "balance". Gaps and
      infinities in later files get the median too.'
  - step: transform
    columns: [monthly_fee, balance, support_calls]
    function: asinh
    reason: 'A few large values would dominate a linear model: "monthly_fee" reaches 15 standard deviations from
      its mean, "balance" reaches 7 standard deviations from its mean, "support_calls" reaches 4 standard deviations
      from its mean. The tails are shortened, not capped, so every value keeps its rank.'
  - step: scale_zscore
    columns: [joined_days, joined_year, joined_month, joined_day, joined_season_sin, joined_season_cos, age, 
          monthly_fee, balance, support_calls, satisfaction]
    reason: 'Linear and distance-based models need one scale for 11 columns of numbers: "joined_days", "joined_year",
      "joined_month" and 8 more.'
